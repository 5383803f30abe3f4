from django.urls import path

from benchmarks.panels import pages

urlpatterns = [
    path("runs/<int:run_id>/panels/", pages.add, name="add-panel"),
    path("runs/<int:run_id>/panels/<int:pk>/remove/", pages.remove, name="remove-panel"),
]
