from django.urls import path

from judgments.backends import pages

urlpatterns = [
    path("backends/", pages.list_backends, name="backends"),
    path("backends/new/", pages.add_backend, name="add-backend"),
    path("backends/<int:pk>/edit/", pages.edit_backend, name="edit-backend"),
    path("backends/<int:pk>/delete/", pages.delete_backend, name="delete-backend"),
    path("backends/<int:pk>/test/", pages.check_backend, name="test-backend"),
]
