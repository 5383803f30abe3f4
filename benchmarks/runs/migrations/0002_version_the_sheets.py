from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="sheet_version",
            field=models.PositiveSmallIntegerField(default=0),
        ),
    ]
