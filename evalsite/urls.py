from django.contrib.auth.decorators import login_not_required
from django.urls import include, path

from evalsite import health, home, metrics
from evalsite.api import SUBJECTS, api, not_found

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
    *(path("", include(f"{subject}.urls")) for subject in SUBJECTS),
]
