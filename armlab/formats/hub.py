"""Downloads from the Hugging Face Hub. Nothing else in armlab touches the network."""

from importlib import import_module
from pathlib import Path

from armlab.errors import ArgumentError, FileError, MissingFileError
from armlab.extras import require_extra

PREFIX = "hf://"


def is_address(path: object) -> bool:
    return isinstance(path, str) and path.startswith(PREFIX)


def download(address: str) -> Path:
    """The copy of "hf://owner/repo[@revision]/file" in the Hub's own cache. It shows progress."""
    owner, repository, file = [*address.removeprefix(PREFIX).split("/", 2), "", ""][:3]
    if not (owner and repository and file) or ".." in file.split("/"):
        raise ArgumentError(f"an address on the Hub is like hf://owner/repo/file, not {address!r}")
    hub = require_extra("huggingface_hub", "hub", f"downloading '{address}'")
    errors = import_module("huggingface_hub.errors")
    repository, _, revision = repository.partition("@")
    absent = errors.RepositoryNotFoundError, errors.RevisionNotFoundError
    try:
        return Path(hub.hf_hub_download(f"{owner}/{repository}", file, revision=revision or None))
    except errors.LocalEntryNotFoundError as error:
        raise FileError(
            f"cannot download '{address}': the Hub is out of reach, or refuses it"
        ) from error
    except (errors.EntryNotFoundError, *absent) as error:
        raise MissingFileError(
            f"cannot download '{address}': there is no such file, or you lack access to it"
        ) from error
    except Exception as error:  # its HTTP client's errors have no base in common with its own
        raise FileError(f"cannot download '{address}': {error}") from error
