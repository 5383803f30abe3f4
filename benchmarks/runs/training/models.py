from django.db import models


class Embeddings(models.Model):
    """The vectors of some texts. Later runs on any version of the dataset use them too."""

    run = models.ForeignKey("runs.Run", on_delete=models.CASCADE)
    # Rows of `embedding.ROW`, which hold a hash of the text and not the text.
    rows = models.BinaryField()

    class Meta:
        verbose_name_plural = "embeddings"


class Fold(models.Model):
    """A model that was fitted without one fifth of the cases, and answers those."""

    backend = models.ForeignKey("runs.RunBackend", on_delete=models.CASCADE, db_index=False)
    number = models.PositiveSmallIntegerField()
    weights = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["backend", "number"], name="each_fold_once")]


class Turn(models.Model):
    """A lease, so that the workers of one run do not all embed and fit the same cases."""

    run = models.OneToOneField("runs.Run", on_delete=models.CASCADE, primary_key=True)
    taken_until = models.DateTimeField(null=True)
