"""Runs a script in which `import kernel_tuner` gives warptune's."""

import importlib
import importlib.abc
import pkgutil
import runpy
import sys
from pathlib import Path

import warptune.kernel_tuner as own

USAGE = """Usage: python -m warptune.kernel_tuner SCRIPT [ARGUMENTS]
       python -m warptune.kernel_tuner -m MODULE [ARGUMENTS]"""


class _RefuseOtherModules(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, _path: object = None, _target: object = None) -> None:
        if name.startswith("kernel_tuner."):
            raise ModuleNotFoundError(
                f"warptune has no {name}; docs/kernel-tuner.md lists what it refuses", name=name
            )


def replace_kernel_tuner() -> None:
    sys.modules["kernel_tuner"] = own
    for module in pkgutil.walk_packages(own.__path__, f"{own.__name__}."):
        if "._" not in module.name:
            sys.modules[module.name.removeprefix("warptune.")] = importlib.import_module(module.name)
    sys.meta_path.insert(0, _RefuseOtherModules())


def main() -> None:
    words = sys.argv[1:]
    is_module = words[:1] == ["-m"]
    if len(words) <= is_module or words[0] in ("-h", "--help"):
        sys.exit(USAGE)
    replace_kernel_tuner()
    sys.argv = words[is_module:]
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    elif Path(sys.argv[0]).exists():
        sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        sys.exit(f"warptune: there is no file '{sys.argv[0]}'")


if __name__ == "__main__":
    main()
