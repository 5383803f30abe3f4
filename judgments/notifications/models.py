from django.db import models
from django.utils import timezone


class Message(models.Model):
    # Names what happened, so that it is told once.
    key = models.TextField(unique=True)
    title = models.TextField()
    text = models.TextField()
    # Of the page to link to, within the site.
    path = models.TextField()
    raised_at = models.DateTimeField(auto_now_add=True)
    # When a worker should next take it up. Null once nothing is left to try.
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    rounds = models.PositiveIntegerField(default=0)


class Delivery(models.Model):
    """The last try to send a message to one address. An address is a secret, so it is not stored."""

    message = models.ForeignKey(Message, on_delete=models.CASCADE, related_name="deliveries")
    address_digest = models.TextField()
    # Such as "address 2 (slack)".
    address_name = models.TextField()
    tried_at = models.DateTimeField()
    # Empty if it arrived.
    failure = models.TextField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "address_digest"], name="one_delivery")]
