"""The version stamped on everything that is stored."""

from eval_assets.errors import UsageError

FORMAT_VERSION = 2


def refuse_newer(version: int, place: object) -> None:
    if version > FORMAT_VERSION:
        raise UsageError(
            f"{place} is in format {version}, and this eval-assets reads up to {FORMAT_VERSION}. "
            "Upgrade eval-assets. Nothing was changed."
        )
