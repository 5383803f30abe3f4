from django.contrib.auth.decorators import login_not_required
from django.urls import include, path

from evalsite import health, home, metrics
from evalsite.api import api, not_found

# The API asks for a token in place of a sign-in.
api_urls = api.urls
for route in api_urls[0]:
    login_not_required(route.callback)  # type: ignore[type-var]

handler404 = not_found

urlpatterns = [
    path("", home.home, name="home"),
    path("healthz", health.health, name="health"),
    path("metrics", metrics.metrics, name="metrics"),
    path("api/v1/", api_urls),
    path("", include("judgments.accounts.urls")),
    path("", include("judgments.definitions.urls")),
    path("", include("judgments.backends.urls")),
    path("", include("judgments.policies.urls")),
    path("", include("judgments.purposes.urls")),
    path("", include("judgments.verdicts.urls")),
    path("", include("benchmarks.datasets.urls")),
    path("", include("benchmarks.labelling.urls")),
    path("", include("benchmarks.examples.urls")),
    path("", include("benchmarks.runs.urls")),
    path("", include("benchmarks.reports.urls")),
    path("", include("benchmarks.exports.urls")),
    path("", include("benchmarks.panels.urls")),
    path("", include("benchmarks.calibration.urls")),
    path("", include("benchmarks.run_labelling.urls")),
    path("", include("benchmarks.imports.urls")),
    path("", include("benchmarks.proposals.urls")),
]
