from django.urls import path

from benchmarks.proposals import pages

urlpatterns = [path("definitions/new/", pages.new_definition, name="new-definition")]
