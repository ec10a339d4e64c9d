"""Commands that must succeed, and scripts that stand in for a program."""

import subprocess


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout.strip()


def launcher(script, command):
    """Writes a script that becomes the command, with the script's own arguments added."""
    script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    script.chmod(0o755)
    return script
