from django.db import migrations


class Migration(migrations.Migration):
    """The table is only renamed; the results app takes it over with its rows."""

    dependencies = [("panels", "0001_initial")]

    operations = [
        migrations.AlterModelTable("derivedbackend", "results_derivedbackend"),
        migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("derivedbackend")]),
    ]
