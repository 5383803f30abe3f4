from judgments.jobs import wake_workers
from judgments.links import within_site
from judgments.notifications.models import Message


def tell(key: str, title: str, text: str, path: str) -> None:
    """Have a worker send a message, once for each key. `path` comes from `reverse`.

    The message leaves the site, so it must hold no input, label or reply of a backend.
    """
    fields = {"title": title, "text": text, "path": within_site(path)}
    if Message.objects.get_or_create(key=key, defaults=fields)[1]:
        wake_workers()
