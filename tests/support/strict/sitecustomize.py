"""Makes a deprecation an error when our code causes it. A library's own stay warnings.

Python imports this file at its start when the folder is on PYTHONPATH, as it is for the processes
that tests start. PYTHONWARNINGS cannot do this, since it takes only whole module names.
"""

import warnings

CATEGORIES = DeprecationWarning, PendingDeprecationWarning, FutureWarning
# Alembic names a migration's module after its file, as in `env_py`.
OURS = r"(journal|projector|mcp_server|tests|__main__|env_py|\d+_\w+_py)(\.|$)"

for category in CATEGORIES:
    warnings.filterwarnings("error", category=category, module=OURS)
