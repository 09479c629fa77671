"""Files from the Hugging Face Hub."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from ardy_rt.errors import ArdyError


def fetch(repository: str, filename: str, revision: str | None = None, notice: str = "") -> Path:
    """The file's place in the Hub's cache. If it must be downloaded, `notice` goes above the Hub's progress bar."""
    with _naming_the_cause(repository, filename):
        if (
            cached(repository, filename, revision) is None
            and _is_offered(repository, filename, revision)
            and notice
        ):
            print(f"ardy-rt: {notice}", file=sys.stderr, flush=True)
        return Path(huggingface_hub.hf_hub_download(repository, filename, revision=revision))


def fetch_matching(repository: str, patterns: list[str]) -> None:
    """Downloads those of the repository's files that match a pattern and are not in the cache yet."""
    with _naming_the_cause(repository, "the files"):
        huggingface_hub.snapshot_download(repository, allow_patterns=patterns)


def cached(repository: str, filename: str, revision: str | None = None) -> Path | None:
    """The file's place in the Hub's cache, if it is there. Never uses the network."""
    found = huggingface_hub.try_to_load_from_cache(repository, filename, revision=revision)
    return Path(found) if isinstance(found, str) else None


def _is_offered(repository: str, filename: str, revision: str | None) -> bool:
    """Asks once. Without a network, a download would first spend 20 s on retries and log each of them."""
    url = huggingface_hub.hf_hub_url(repository, filename, revision=revision)
    try:
        huggingface_hub.get_hf_file_metadata(url, timeout=huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT)
    except errors.HfHubHTTPError:
        return False  # a refusal is an answer, and the download says what it means
    except Exception as error:
        raise errors.LocalEntryNotFoundError(str(error)) from error
    return True


@contextmanager
def _naming_the_cause(repository: str, filename: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError as error:
        raise ArdyError(
            f"{repository} is gated: accept its terms on the Hugging Face Hub, then run `hf auth login`"
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise ArdyError(f"the Hugging Face Hub has no repository {repository} that you may read") from error
    except errors.LocalEntryNotFoundError as error:
        # The client gives this error for any refusal that it does not know, as well as for no answer.
        status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
        cause = f"answered with HTTP status {status}" if status else "is unreachable"
        raise ArdyError(
            f"cannot download {filename} of {repository}: the Hugging Face Hub {cause}"
        ) from error
    except errors.EntryNotFoundError as error:
        raise ArdyError(f"{repository} on the Hugging Face Hub has no file {filename}") from error
    # The Hub's HTTP client, whose errors pass through unwrapped, differs between its releases.
    except Exception as error:
        raise ArdyError(
            f"cannot download {filename} of {repository}: {' '.join(str(error).split())}"
        ) from error
