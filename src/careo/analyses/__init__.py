"""Why a model errs. A folder for each analysis holds its computation, result, document and messages."""
