"""Compiles the masking code with mypyc, if HATCH_BUILD_HOOKS_ENABLE=1. pyproject.toml lists the modules."""

from typing import Any

from hatch_mypyc import plugin


class CompileHook(plugin.MypycBuildHook):
    """hatch-mypyc, fitted to a checkout that holds two packages and is also run in place."""

    package_source = ""
    """hatch-mypyc would take it to be bench/, the only folder that the wheel renames."""

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """Removes the compiled modules from the checkout, where they would hide any later edit to their source."""
        self.clean([version])
