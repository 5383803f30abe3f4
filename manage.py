#!/usr/bin/env python
"""Django's own commands."""

import os
import sys

from django.core.management import execute_from_command_line

from judgments.core.errors import InputError

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")
    try:
        execute_from_command_line(sys.argv)
    except InputError as error:
        sys.exit(f"Error: {error}")
