"""What holds on all the main pages, seen on the demo and on a dataset with awkward names."""

from axe_playwright_python.sync_playwright import Axe

from tests.install import Install

LONG = "客户服务_" + "a_name_without_any_spaces_" * 4
AWKWARD_CASES = "text,label,scenario\n" + "".join(f"订单 {n},{LONG}{n % 2},{LONG}\n" for n in range(8))
PAGES = [
    "/",
    "/datasets/",
    "/datasets/3/",
    "/definitions/new/?dataset=3",
    "/backends/",
    "/runs/new/",
    "/runs/1/",
    "/runs/1/threshold/",
    "/runs/1/cases/",
    "/purposes/1/",
    "/purposes/1/review/",
    "/purposes/1/audit-log/",
    "/verdicts/1/",
    "/team/",
]
PHONE = {"width": 390, "height": 800}
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def violations(page, **options):
    found = Axe().run(page, options={"resultTypes": ["violations"], **options}).response["violations"]
    return [f"{each['id']}: {each['nodes'][0]['html']}" for each in found]


def faults_of(page, path):
    page.emulate_media(color_scheme="light")
    assert page.goto(path, wait_until="networkidle").ok, path
    faults = violations(page)
    if overflow := page.evaluate(SIDEWAYS):
        faults.append(f"scrolls sideways by {overflow} px")
    # The themes differ only in their colours.
    page.emulate_media(color_scheme="dark")
    return faults + violations(page, runOnly=["color-contrast", "link-in-text-block"])


def test_pages_are_accessible_fit_a_phone_and_ask_no_other_host(browser, tmp_path):
    with (
        Install(tmp_path).serve("--demo", "--no-worker") as site,
        browser.new_context(base_url=site.url, viewport=PHONE) as context,
    ):
        upload = {"file": (f"{LONG}.csv", AWKWARD_CASES.encode())}
        site.api().post("/datasets", files=upload).raise_for_status()
        page, errors, requested = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("request", lambda request: requested.append(request.url))
        page.goto(site.welcome_link)

        assert {path: faults for path in PAGES if (faults := faults_of(page, path))} == {}
        assert errors == []
        assert [url for url in requested if not url.startswith(site.url)] == []
