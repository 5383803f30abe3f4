from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("purposes", "0004_drop_draw_flags")]

    operations = [migrations.RenameModel("Finding", "ReceiptFinding")]
