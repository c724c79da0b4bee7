"""Opening a stored run."""

from careo.api.comparison import Comparison
from careo.store.folder import Folder, read_run


def load(folder: Folder) -> Comparison:
    """The comparison that `store=` or `-o` kept in the folder. It needs neither the data nor scikit-learn."""
    return Comparison(read_run(folder))
