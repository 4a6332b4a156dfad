"""The `warptune` command, which replaces this process with the program that the package carries."""

import os
import signal
import sys

from warptune._native import Error, installed_file


def main() -> None:
    try:
        program = installed_file("bin/warptune")
    except Error as error:
        sys.exit(f"warptune: {error}")
    # Python ignores these two signals, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
