from importlib import import_module

from django.apps import AppConfig


class EvalsiteConfig(AppConfig):
    name = "evalsite"

    def ready(self) -> None:
        # Wherever a task may be sent from, it must go through the configured Celery app.
        import_module("evalsite.celery")
        # It listens for erased inputs.
        import_module("benchmarks.erasing")
