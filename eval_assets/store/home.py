"""The `.eval-assets` folder of a suite."""

from dataclasses import dataclass
from pathlib import Path

from eval_assets.files.writing import write_text

HOME_NAME = ".eval-assets"


@dataclass(frozen=True)
class Home:
    suite_folder: Path

    @property
    def path(self) -> Path:
        return self.suite_folder / HOME_NAME

    def folder(self, name: str = "") -> Path:
        """A folder to write in, made on first use and hidden from git."""
        if not (ignore_file := self.path / ".gitignore").exists():
            write_text(ignore_file, "*\n")
        (self.path / name).mkdir(exist_ok=True)
        return self.path / name
