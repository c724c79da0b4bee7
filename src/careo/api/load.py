"""Opening a stored run."""

from careo.api.comparison import Comparison
from careo.store.folder import Folder, read_run


def load(folder: Folder) -> Comparison:
    """The comparison that `store=` or `-o` kept in the folder. It needs neither the data nor scikit-learn."""
    run = read_run(folder)
    return Comparison(run, findings=run.origin.get("findings", True))
