from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("purposes", "0003_fill_actions_and_states")]

    operations = [
        migrations.RemoveIndex(
            model_name="draw",
            name="purposes_dr_attempt_8761f1_idx",
        ),
        migrations.RemoveField(
            model_name="cohort",
            name="first_arrival",
        ),
        migrations.RemoveField(
            model_name="cohort",
            name="last_arrival",
        ),
        migrations.RemoveField(
            model_name="draw",
            name="is_ready",
        ),
        migrations.RemoveField(
            model_name="draw",
            name="is_veto_lifted",
        ),
        migrations.RemoveField(
            model_name="draw",
            name="repeats_run",
        ),
        migrations.RemoveField(
            model_name="draw",
            name="run_id",
        ),
        migrations.RemoveField(
            model_name="purpose",
            name="arrivals",
        ),
        migrations.AlterField(
            model_name="draw",
            name="main_from",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
