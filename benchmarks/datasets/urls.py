from django.urls import path

from benchmarks.datasets import pages

urlpatterns = [
    path("datasets/", pages.datasets, name="datasets"),
    path("datasets/<int:pk>/", pages.dataset, name="dataset"),
    path("datasets/<int:pk>/cases/<int:position>/", pages.case, name="dataset-case"),
    path("datasets/<int:pk>/delete/", pages.delete, name="delete-dataset"),
    path("purposes/<int:pk>/dataset/", pages.from_reviews, name="dataset-from-reviews"),
]
