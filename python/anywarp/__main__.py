"""``python -m anywarp`` is the ``anywarp`` command."""

from anywarp._commands import main

main()
