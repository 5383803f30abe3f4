from django.urls import path

from benchmarks.examples import pages

urlpatterns = [
    path("examples/<slug:name>/", pages.load, name="load-example"),
]
