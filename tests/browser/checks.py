"""What is asked of any page: that it logs no error, passes axe in either theme, and fits a phone."""

from axe_playwright_python.sync_playwright import Axe

PHONE = {"width": 390, "height": 800}
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# The themes differ only in their colours.
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# htmx logs these when a page cancels a request for a newer one. A request that fails logs another line too.
CANCELLED = ("htmx:afterRequest", "htmx:sendAbort")


def errors_of(page):
    """A list that grows with what the page throws, or logs as an error."""
    errors = []

    def note(message):
        if message.type == "error" and not message.text.startswith(CANCELLED):
            errors.append(message.text)

    page.on("console", note)
    page.on("pageerror", lambda error: errors.append(str(error)))
    return errors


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
