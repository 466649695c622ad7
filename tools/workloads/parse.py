"""Parse and compile the standard library for the CPU seconds given."""
import ast
import itertools
import os
import sys
import time
from pathlib import Path

for path in itertools.cycle(sorted(Path(os.__file__).parent.glob("*.py"))):
    compile(ast.unparse(ast.parse(path.read_bytes())), path, "exec")
    if time.process_time() > int(sys.argv[1]):
        break
