"""Where the tests run on PostgreSQL, the backup is made on SQLite and restored there."""

import shutil
import zipfile

import msgspec
import pytest

from tests.install import Install

FILL = """
from judgments.accounts.models import User
from judgments.backends.encryption import encrypt
from judgments.backends.models import SavedBackend
url = "http://127.0.0.1:9/v1"
SavedBackend.objects.create(
    name="paid", protocol="chat", url=url, encrypted_key=encrypt("sk-hidden", url), usd_per_million_input=1e999
)
User.objects.create_user("zoë", password="plum-kettle-42")
User.objects.create_user("deleted").delete()
"""
# With sorted keys, since PostgreSQL keeps no order in a JSON column.
DUMP = """
from pprint import pp
from django.apps import apps
for model in apps.get_models():
    pp(list(model._base_manager.order_by("pk").values_list()), width=10**6, sort_dicts=True)
"""
BACK_UP_WHILE_ANOTHER_WRITES = """
import pathlib, threading
from judgments.accounts.models import Token, User
from evalsite.backups import writing
write_table, turns = writing._write_table, iter(range(1000))
def write():
    Token.issue("late", "viewer", User.objects.create_user(f"late{next(turns)}"))
def write_table_after_a_write(*arguments):
    writer = threading.Thread(target=write)
    writer.start()
    writer.join()
    return write_table(*arguments)
writing._write_table = write_table_after_a_write
tables = writing.back_up(pathlib.Path("busy.zip")).tables
print(tables["accounts_user"].rows, tables["accounts_token"].rows, Token.objects.count() == len(tables) + 1)
"""
LATER_MIGRATION = r"""
import uuid
from django.db import migrations, models
class Migration(migrations.Migration):
    dependencies = [("accounts", "NEWEST")]
    operations = [
        migrations.AddField("user", "blob", models.BinaryField(default=b"\0\xff")),
        migrations.AddField("user", "uuid", models.UUIDField(default=uuid.UUID(int=7))),
        migrations.AddField("user", "json", models.JSONField(default="text")),
        migrations.AddField("user", "no_json", models.JSONField(null=True)),
        migrations.AddField("user", "price", models.DecimalField(max_digits=5, decimal_places=2, default=1.5)),
    ]
"""
READ_LATER_FIELDS = """
from django.db.migrations.loader import MigrationLoader
users = MigrationLoader(None).project_state().apps.get_model("accounts.User").objects
print(users.values_list("username", "blob", "uuid", "json", "no_json", "price").get(no_json__isnull=True))
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    install = Install(tmp_path_factory.mktemp("original"), embedded=True)
    cases = [{"input": f"Lamp №{number}\n\t\\N", "expected": "ab"[number % 2]} for number in range(300)]
    (install.folder / "cases.json").write_bytes(msgspec.json.encode(cases))
    (install.folder / "which.yaml").write_text(
        "{name: which, questions: {q: {type: choice, instructions: Pick., criteria: {b: null, a: null}}}}"
    )
    install.run("compare", "cases.json", "--definition", "which.yaml", "--backend", "offline")
    install.shell(FILL)
    install.run("backup", "backup.zip")
    return install


@pytest.fixture
def backup(original):
    return original.folder / "backup.zip"


def altered(backup, folder, name, change):
    with zipfile.ZipFile(backup) as source, zipfile.ZipFile(folder / "altered.zip", "w") as target:
        for entry in source.namelist():
            target.writestr(entry, change(source.read(entry)) if entry == name else source.read(entry))
    return folder / "altered.zip"


def test_it_restores_every_row_and_figure_and_carries_on_with_fresh_ids(original, backup, install, tmp_path):
    install.env["EVALSITE_SECRET_KEY"] = (original.folder / "home" / "secret-key").read_text()
    install.run("before-serving", "--address=http://127.0.0.1")
    assert install.run("restore", backup).stderr == ""
    assert install.json("report", 1) == original.json("report", 1)

    install.run("backup", "again.zip")
    (tmp_path / "back").mkdir()
    back = Install(tmp_path / "back", embedded=True)
    assert "encrypted with another secret key: paid" in back.run("restore", tmp_path / "again.zip").stderr
    assert back.shell(DUMP) == original.shell(DUMP)
    assert "EVALSITE_SECRET_KEY" in back.run("worker", status=1).stderr
    new_id = "from judgments.accounts.models import User; print(User.objects.create_user('new').pk)"
    assert install.shell(new_id) == back.shell(new_id) == "3"


def test_it_holds_no_key_and_only_its_owner_reads_it(original, backup):
    with zipfile.ZipFile(backup) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"paid" in content
    assert b"sk-hidden" not in content
    assert (original.folder / "home" / "secret-key").read_bytes() not in content
    assert backup.stat().st_mode & 0o077 == 0


def test_it_overwrites_neither_a_file_nor_a_store(original, backup):
    before = backup.read_bytes()
    assert "File exists" in original.run("backup", backup, status=2).stderr
    assert backup.read_bytes() == before
    assert "never overwrites" in original.run("restore", backup, status=2).stderr


def test_a_backup_that_fails_leaves_no_file(install):
    assert "There is no store" in install.run("backup", "empty.zip", status=2).stderr
    assert not (install.folder / "empty.zip").exists()


def test_it_copies_one_moment_without_holding_up_writers(install):
    install.run("token", "early", "--role", "viewer")
    assert install.shell(BACK_UP_WHILE_ANOTHER_WRITES) == "0 1 True"


def test_a_damaged_or_newer_backup_restores_nothing(backup, install, tmp_path):
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-200])
    assert "not a whole" in install.run("restore", "cut.zip", status=2).stderr
    short = altered(backup, tmp_path, "tables/datasets_storedcase.jsonl", lambda rows: rows.partition(b"\n")[2])
    assert "not a whole" in install.run("restore", short, status=2).stderr
    newer = altered(backup, tmp_path, "manifest.json", lambda text: text.replace(b"0001_", b"9999_"))
    assert "newer Evalsite" in install.run("restore", newer, status=2).stderr
    install.run("restore", backup)


def upgrade(install, checkout):
    """Gives the install one more migration, as a later release would."""
    folder = shutil.copytree(checkout / "judgments/accounts/migrations", install.folder / "later_migrations")
    newest = max(path.stem for path in folder.glob("0*.py"))
    (folder / "9999_later.py").write_text(LATER_MIGRATION.replace("NEWEST", newest))
    (install.folder / "later.py").write_text(
        "from evalsite.settings import *\nMIGRATION_MODULES = {'accounts': 'later_migrations'}"
    )
    install.env["DJANGO_SETTINGS_MODULE"] = "later"


def test_a_later_release_restores_it_and_copies_fields_of_any_kind(backup, install, tmp_path, pytestconfig):
    (tmp_path / "later").mkdir()
    later = Install(tmp_path / "later", embedded=True)
    for each in (later, install):
        upgrade(each, pytestconfig.rootpath)
    later.run("restore", backup)
    later.run("backup", "later.zip")
    install.run("restore", later.folder / "later.zip")
    assert install.shell(READ_LATER_FIELDS) == (
        r"('zoë', b'\x00\xff', UUID('00000000-0000-0000-0000-000000000007'), 'text', None, Decimal('1.50'))"
    )
    install.env["DJANGO_SETTINGS_MODULE"] = "evalsite.settings"
    assert "newer Evalsite" in install.run("runs", status=2).stderr
