from bcipress.cli import command_line

raise SystemExit(command_line())
