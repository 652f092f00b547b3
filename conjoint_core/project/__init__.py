"""A study and the work done on it, in memory and stored. See `docs/project-file.md`."""

from conjoint_core.project.archive import open_project, to_bytes
from conjoint_core.project.contents import Project, Results

FILE_NAME = "project.conjoint"

__all__ = ["FILE_NAME", "Project", "Results", "open_project", "to_bytes"]
