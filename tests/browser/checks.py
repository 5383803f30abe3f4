"""What is asked of any page: that axe finds nothing in either theme, and that it fits a phone."""

from axe_playwright_python.sync_playwright import Axe

PHONE = {"width": 390, "height": 800}
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# The themes differ only in their colours.
COLOUR_RULES = ["color-contrast", "link-in-text-block"]


def violations(page, **options):
    if page.evaluate("typeof axe") == "undefined":
        page.evaluate(Axe().axe_script)
    run = "options => axe.run(options).then(results => results.violations)"
    found = page.evaluate(run, {"resultTypes": ["violations"], **options})
    return [f"{each['id']}: {each['nodes'][0]['html']}" for each in found]


def faults_of(page):
    page.emulate_media(color_scheme="light")
    faults = violations(page)
    if overflow := page.evaluate(SIDEWAYS):
        faults.append(f"scrolls sideways by {overflow} px")
    page.emulate_media(color_scheme="dark")
    return faults + violations(page, runOnly=COLOUR_RULES)
