from django.urls import path

from benchmarks.imports import case_pages, pages
from benchmarks.imports.following import follow_import

urlpatterns = [
    *case_pages.PAGES.urls("datasets/new/"),
    path("datasets/imports/<int:pk>/", follow_import, name="import-of-cases"),
    *pages.PAGES.urls("runs/import/"),
    path("runs/imports/<int:pk>/", follow_import, name="import"),
]
