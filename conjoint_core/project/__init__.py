"""The project file: a study and the work done on it. `docs/project-file.md` has the format."""

from conjoint_core.project.archive import open_project, to_bytes
from conjoint_core.project.contents import Project, Results

FILE_NAME = "project.conjoint"

__all__ = ["FILE_NAME", "Project", "Results", "open_project", "to_bytes"]
