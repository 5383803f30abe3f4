from django.contrib.auth.views import LogoutView
from django.urls import path

from judgments.accounts import sign_in, team, tokens, welcome
from judgments.accounts.access import requires
from judgments.accounts.models import Role

urlpatterns = [
    path("sign-in/", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-out/", requires(Role.VIEWER)(LogoutView.as_view()), name="sign-out"),
    path("invitation/<slug:secret>/", welcome.invitation, name="invitation"),
    path("welcome/<slug:secret>/", welcome.welcome, name="welcome"),
    path("password/", welcome.set_password, name="set-password"),
    path("team/", team.team, name="team"),
    path("team/<int:pk>/link/", team.new_link, name="new-link"),
    path("team/<int:pk>/role/", team.change_role, name="change-role"),
    path("team/<int:pk>/remove/", team.remove, name="remove-person"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="revoke-token"),
]
