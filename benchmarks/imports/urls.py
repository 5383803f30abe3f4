from django.urls import path

from benchmarks.imports.pages import PAGES, follow_import

urlpatterns = [*PAGES.urls("runs/import/"), path("runs/imports/<int:pk>/", follow_import, name="import")]
