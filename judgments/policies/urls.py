from django.urls import path

from judgments.policies import pages

urlpatterns = [
    path("policies/", pages.policies, name="policies"),
    path("policies/<int:policy_id>/", pages.policy, name="policy"),
]
