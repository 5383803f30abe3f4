from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from evalsite.accounts import welcome

urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("welcome/<int:user_id>/<str:token>/", welcome.welcome, name="welcome"),
    path("password/", welcome.set_password, name="set-password"),
]
