"""A backend to audit, and the profile that `BACKEND@PROFILE` names for it."""

from pathlib import Path
from typing import NamedTuple

from fpconform.backends.finding import COMMAND_PREFIX
from fpconform.catalog.registry import PROFILES
from fpconform.harness.errors import InputError, unknown
from fpconform.model.profiles.profile import Profile


class Subject(NamedTuple):
    backend: str

    profile: Profile | None = None
    """The profile that judges it, whatever it declares."""

    def with_hint(self, error: InputError) -> InputError:
        """The error from loading it, which may come of a misspelt profile."""
        _, at, suffix = self.backend.rpartition("@")
        is_path = not set(suffix).isdisjoint("/:") or self.backend.startswith(COMMAND_PREFIX)
        if self.profile or not at or is_path:
            return error
        misspelt = unknown("profile", suffix, PROFILES, "profiles")
        return InputError(f"cannot load {self.backend}: {misspelt}")


def split_profile(word: str) -> tuple[str, str | None]:
    """The backend, and the profile's name or file. Either's path may have an @ of its own."""
    backend, _, name = word.rpartition("@")
    if backend and name.lower() in PROFILES:
        return backend, name
    if not backend or not name.lower().endswith(".toml"):
        return word, None
    splits = [
        (word[:place], word[place + 1 :]) for place in range(1, len(word)) if word[place] == "@"
    ]
    return next((split for split in splits if Path(split[1]).is_file()), splits[-1])
