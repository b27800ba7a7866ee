"""An ordinary slip in setting up PostgreSQL harms no graph, and stops no more than it must."""
import pytest

from harness import StartupError, edges, eventually, fails, wait_until
from ledger import pairs
from postgres import NEWEST
from programs import require


def with_path(database, search_path):
    return f"{database.url}&options=-csearch_path%3D{search_path}"


def as_role(database, role):
    return database.url.replace("test@", f"{role}@")


def test_only_the_first_schema_of_the_search_path_is_used(serve, database):
    production = serve("--postgres", database.url)
    production.add("a-b")
    database.sql("CREATE SCHEMA staging")
    staging = serve("--postgres", with_path(database, "staging,public"))
    staging.add("c-d")
    assert pairs(staging) == {("c", "d")}
    assert pairs(production.restart()) == {("a", "b")}
    assert "schema staging" in staging.log() and "schema public" in production.log()
    assert "public has a graph, which is not used" in staging.log()


def test_a_first_schema_that_is_missing_is_not_passed_over(serve, database):
    serve("--postgres", database.url)
    with pytest.raises(StartupError, match="schema staging.*does not exist"):
        serve("--postgres", with_path(database, "staging,public"))


def test_a_new_schema_named_after_the_user_does_not_hide_the_graph(serve, database):
    server = serve("--postgres", database.url)
    server.add("a-b")
    database.sql("CREATE SCHEMA test")
    database.crash()
    database.start()
    eventually(lambda: server.add("c-d"))
    with pytest.raises(StartupError, match="schema public.*search_path"):
        serve("--postgres", database.url)
    assert len(pairs(serve("--postgres", with_path(database, "public")))) == 2


def test_a_graph_in_a_schema_that_the_user_has_lost_is_not_passed_over(serve, database):
    database.sql("CREATE ROLE app LOGIN; CREATE SCHEMA app; GRANT ALL ON SCHEMA app, public TO app")
    serve("--postgres", as_role(database, "app")).kill()
    database.sql("REVOKE USAGE ON SCHEMA app FROM app")
    with pytest.raises(StartupError, match="schema app.*USAGE"):
        serve("--postgres", as_role(database, "app"))


def test_a_schema_may_have_any_name(serve, database):
    database.sql('''CREATE SCHEMA "It's, ""ours"""''')
    database.sql('''ALTER ROLE test SET search_path = "It's, ""ours""", public''')
    serve("--postgres", database.url).add("a-b")
    assert database.sql("SELECT schemaname FROM pg_tables WHERE tablename = 'mutuals_log'") == (
        '''It's, "ours"''')


def test_a_missing_right_to_create_tables_comes_with_its_grant(serve, database):
    database.sql('CREATE ROLE "my app" LOGIN')
    with pytest.raises(StartupError, match="GRANT") as refusal:
        serve("--postgres", as_role(database, "my%20app"))
    database.sql(str(refusal.value)[str(refusal.value).index("GRANT"):])
    assert serve("--postgres", as_role(database, "my%20app")).add("a-b").changed_count == 1


@pytest.mark.parametrize("trouble, remedy", [
    ("REVOKE INSERT ON mutuals_log FROM app", "GRANT INSERT ON mutuals_log TO app"),
    ("REVOKE UPDATE ON mutuals_tip FROM app", "GRANT UPDATE ON mutuals_tip TO app"),
    ("ALTER ROLE app SET default_transaction_read_only = on", "ALTER ROLE app RESET ALL")])
def test_a_store_that_cannot_be_written_goes_on_being_read(serve, database, trouble, remedy):
    writer = serve("--postgres", database.url)
    database.sql("CREATE ROLE app LOGIN; GRANT ALL ON ALL TABLES IN SCHEMA public TO app")
    server = serve("--postgres", as_role(database, "app"))
    server.add("a-b")
    database.sql(trouble)
    database.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'app'")
    for number in range(1, 11):
        with fails("UNAVAILABLE"):
            server.AddEdges(edges=edges("c-d"))
        assert server.GetNode(node="a").node_known
        revision = writer.add([("hub", number)]).revision
        assert server.GetNode(node="hub", min_revision=revision).degree == number
    database.sql(remedy)
    assert eventually(lambda: server.AddEdges(edges=edges("c-d"))).changed_count == 1


def test_the_databases_transaction_timeout_does_not_apply(serve, postgres):
    require(NEWEST / "postgres")
    database = postgres(tools=NEWEST)
    server = serve("--postgres", database.url)
    database.sql("""
        CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep(1); RETURN NEW; END';
        CREATE TRIGGER dawdle BEFORE INSERT ON mutuals_log FOR EACH ROW EXECUTE FUNCTION dawdle();
        ALTER ROLE test SET transaction_timeout = '500ms'""")
    assert server.restart().AddEdges(edges=edges("a-b")).changed_count == 1


def test_a_replica_that_may_no_longer_read_serves_until_it_is_stale(serve, database):
    serve("--postgres", database.url).add("a-b")
    database.sql("CREATE ROLE app LOGIN; GRANT ALL ON ALL TABLES IN SCHEMA public TO app")
    patient, strict = (serve("--postgres", as_role(database, "app"), *flags)
                       for flags in ([], ["--max-staleness", 0.5]))
    database.sql("REVOKE SELECT ON mutuals_log FROM app")
    wait_until(lambda: strict.health() == "NOT_SERVING" and "permission denied" in patient.log())
    assert pairs(patient) == {("a", "b")}
