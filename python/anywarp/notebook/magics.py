"""``%%cuda`` and the group magics, with nvcc4jupyter's names and options."""

import argparse
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class

from anywarp.notebook.failure import CellError, without_tracebacks
from anywarp.notebook.options import Parser, run_parser
from anywarp.notebook.running import build_and_run
from anywarp.notebook.workspace import SHARED_GROUP, Workspace


@magics_class
class CudaMagics(Magics):
    """Builds and runs CUDA C++ from cells."""

    def __init__(self, shell: InteractiveShell) -> None:
        """Start with no saved file."""
        super().__init__(shell)
        self._workspace = Workspace()

    def _run(self, sources: list[Path], own_folders: list[Path], options: argparse.Namespace) -> None:
        shared = self._workspace.sources(SHARED_GROUP)
        folders = [self._workspace.group_folder(SHARED_GROUP), *own_folders]
        build_and_run(self._workspace.root, list(dict.fromkeys(sources + shared)), folders, options)

    @cell_magic
    def cuda(self, line: str, cell: str) -> None:
        """Build and run this cell, together with the group named ``shared``. ``%%cuda --help`` lists the options."""
        with without_tracebacks():
            options = run_parser("%%cuda", "Builds and runs the cell.").read(line)
            self._run([self._workspace.save_cell(cell)], [], options)

    @cell_magic
    def hip(self, line: str, cell: str) -> None:
        """Build and run this cell of HIP, with the options of ``%%cuda``."""
        with without_tracebacks():
            options = run_parser("%%hip", "Builds and runs the cell.").read(line)
            self._run([self._workspace.save_cell(cell)], [], options)

    @cell_magic
    def cuda_group_save(self, line: str, cell: str) -> None:
        """Save this cell as the file ``-n NAME`` of the group ``-g GROUP``."""
        parser = Parser("%%cuda_group_save", "Saves the cell as a file. All programs can use the group `shared`.")
        parser.add_value("-n", "--name", help="the file's name", required=True)
        parser.add_value("-g", "--group", help="the group's name", required=True)
        with without_tracebacks():
            options = parser.read(line)
            self._workspace.save(options.group, options.name, cell)

    @line_magic
    def cuda_group_run(self, line: str) -> None:
        """Build and run the files of the group ``-g GROUP``, with the options of ``%%cuda``."""
        parser = run_parser("%cuda_group_run", "Builds and runs a group's files.")
        parser.add_value("-g", "--group", help="the group's name", required=True)
        with without_tracebacks():
            options = parser.read(line)
            sources = self._workspace.sources(options.group)
            if not sources:
                raise CellError(f"the group {options.group!r} has no source file; save one with %%cuda_group_save")
            self._run(sources, [self._workspace.group_folder(options.group)], options)

    @line_magic
    def cuda_group_delete(self, line: str) -> None:
        """Delete the files of the group ``-g GROUP``."""
        parser = Parser("%cuda_group_delete", "Deletes a group's files.")
        parser.add_value("-g", "--group", help="the group's name", required=True)
        with without_tracebacks():
            group = parser.read(line).group
            if not self._workspace.delete(group):
                print(f"anywarp: there is no group {group!r} to delete", file=sys.stderr)
