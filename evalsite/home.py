from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from evalsite.accounts.access import requires
from evalsite.accounts.models import Role


@requires(Role.VIEWER)
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "home.html")


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    connection.ensure_connection()
    return JsonResponse({"status": "ok"})
