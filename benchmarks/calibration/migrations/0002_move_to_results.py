from django.db import migrations


class Migration(migrations.Migration):
    """The table is only renamed; the results app takes it over with its rows."""

    dependencies = [("calibration", "0001_initial")]

    operations = [
        migrations.AlterModelTable("look", "results_look"),
        migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("look")]),
    ]
