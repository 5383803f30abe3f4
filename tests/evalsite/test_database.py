import inspect
import json

from django.db import connection


def schema(connection):
    """Names of indexes apart, which depend on the history of renames."""
    tables = {}
    with connection.cursor() as cursor:
        look = connection.introspection
        # Django gives this unused table a wider id when it migrates.
        for table in set(look.table_names(cursor)) - {"auth_group_permissions"}:
            columns = [
                [each.name, each.type_code, each.null_ok] for each in look.get_table_description(cursor, table)
            ]
            constraints = [repr(sorted(each.items())) for each in look.get_constraints(cursor, table).values()]
            tables[table] = [sorted(columns), sorted(constraints)]
        cursor.execute("SELECT app, name FROM django_migrations")
        return tables | {"applied": sorted(map(list, cursor.fetchall()))}


def test_a_new_store_is_what_the_migrations_would_have_made(db, install):
    install.run("runs")
    code = f"import json; from django.db import connection\n{inspect.getsource(schema)}"
    assert json.loads(install.shell(f"{code}print(json.dumps(schema(connection)))")) == schema(connection)
