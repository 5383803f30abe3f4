from django.urls import path

from judgments.definitions import editor, pages

# The page for a new definition may start from a dataset, so its route is in benchmarks.proposals.
urlpatterns = [
    path("definitions/", pages.definitions, name="definitions"),
    path("definitions/<int:pk>/", pages.definition, name="definition"),
    path("definitions/<int:pk>/download/", pages.download, name="download-definition"),
    path("definitions/<int:pk>/edit/", editor.edit, name="edit-definition"),
    path("definitions/<int:pk>/try/", pages.try_definition, name="try-definition"),
    path("definitions/<int:pk>/delete/", pages.delete, name="delete-definition"),
    path("definitions/areas/<slug:name>/", pages.built_in, name="built-in-definition"),
    path("definitions/areas/<slug:name>/try/", pages.try_built_in, name="try-built-in-definition"),
]
