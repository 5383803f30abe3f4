from django.urls import path

from benchmarks.labelling import pages

urlpatterns = [
    path("datasets/<int:pk>/label/", pages.start, name="start-labelling"),
    path("drafts/<int:pk>/", pages.draft_page, name="draft"),
    path("drafts/<int:pk>/label/", pages.label, name="draft-label"),
    path("drafts/<int:pk>/question/", pages.question, name="draft-question"),
    path("drafts/<int:pk>/definition/", pages.choose_definition, name="draft-definition"),
    path("drafts/<int:pk>/publish/", pages.publish, name="publish-draft"),
    path("drafts/<int:pk>/discard/", pages.discard, name="discard-draft"),
]
