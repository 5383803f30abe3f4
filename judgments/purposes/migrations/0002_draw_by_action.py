from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("purposes", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="attempt",
            name="recent_days",
            field=models.PositiveIntegerField(default=30),
        ),
        migrations.AddField(
            model_name="cohort",
            name="most_actions",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="draw",
            name="origin",
            field=models.TextField(
                choices=[("main", "Main"), ("extra", "Extra"), ("hand-picked", "Hand Picked")], default="main"
            ),
        ),
        migrations.AddField(
            model_name="draw",
            name="state",
            field=models.TextField(
                choices=[
                    ("waits-for-input", "Waits For Input"),
                    ("waits-for-label", "Waits For Label"),
                    ("labelled", "Labelled"),
                    ("disputed", "Disputed"),
                    ("veto-lifted", "Veto Lifted"),
                    ("input-lost", "Input Lost"),
                    ("set-aside", "Set Aside"),
                ],
                default="waits-for-input",
            ),
        ),
        migrations.AddField(
            model_name="purpose",
            name="in_other_mode",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="purpose",
            name="mode_set_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="record",
            name="actions",
            field=models.TextField(default="{}"),
        ),
    ]
