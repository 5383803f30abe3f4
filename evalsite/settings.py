"""With no configuration everything lives in the data folder; environment variables change that."""

import hashlib
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.http.request import split_domain_port

from evalsite import environment
from evalsite.data_folder import data_folder, stored_secret_key
from judgments.core.sizes import MAX_FILE_BYTES

environment.refuse_mistyped_names()

DATA_FOLDER = data_folder()
PACKAGE = Path(__file__).parent
# A checkout keeps templates and static files at its root; the wheel carries them inside this package.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

SECRET_KEY = environment.secret_key() or stored_secret_key()
DEBUG = environment.flag("EVALSITE_DEBUG")

ALERT_URLS = environment.alert_urls()
SITE_URL = environment.site_url()
# Where `evalsite serve` listens. It tells its worker, for links when SITE_URL is not set.
SERVED_AT = "http://127.0.0.1:8000"
_site = urlsplit(SITE_URL)
# Empty unless the site lives under a path of its host.
SITE_PATH = _site.path
FORCE_SCRIPT_NAME = SITE_PATH or None
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *environment.allowed_hosts()]
if SITE_URL:
    ALLOWED_HOSTS.append(split_domain_port(_site.netloc)[0])
    CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"]

# Evalsite speaks plain HTTP itself, so an https address means that a proxy stands in front of it.
IS_BEHIND_PROXY = SITE_URL.startswith("https://")
if IS_BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _site.netloc
    SECURE_REDIRECT_EXEMPT = ["(^|/)healthz$"]
    # HSTS binds a whole host, and the browsers' preload list a domain. Those are for their owners to decide.
    SECURE_HSTS_SECONDS = 0 if SITE_PATH else 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SILENCED_SYSTEM_CHECKS = ["security.W021", "security.W004"]

WEB_THREADS = environment.web_threads()

# A body is held in memory, but for an uploaded file, which goes to disk and brings a form with it.
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 1024**2
MAX_UPLOAD_BYTES = MAX_FILE_BYTES + DATA_UPLOAD_MAX_MEMORY_SIZE
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "evalsite",
    "judgments.accounts",
    "judgments.definitions",
    "judgments.backends",
    "judgments.policies",
    "judgments.notifications",
    "judgments.purposes",
    "judgments.verdicts",
    "benchmarks.datasets",
    "benchmarks.labelling",
    "benchmarks.runs",
    "benchmarks.imports",
    "benchmarks.runs.training",
    "benchmarks.results",
    "benchmarks.exports",
    "benchmarks.panels",
    "benchmarks.calibration",
    "benchmarks.run_labelling",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "evalsite.turns.TakingTurns",
    "evalsite.static_files.StaticFilesMiddleware",
    "evalsite.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    # These two come before the CSRF check, which reads the whole body.
    "judgments.accounts.sign_in.SignInRequiredMiddleware",
    "evalsite.middleware.BodyLimitMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "judgments.accounts.sent_forms.OnceMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "evalsite.middleware.InputErrorMiddleware",
]

ROOT_URLCONF = "evalsite.urls"
WSGI_APPLICATION = "evalsite.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "evalsite.template_filters",
                "evalsite.template_frames",
                "benchmarks.examples.tags",
                "benchmarks.imports.tags",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

_embedded = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_FOLDER / "evalsite.sqlite3"}
DATABASES: dict[str, dict[str, Any]] = {"default": environment.database() or _embedded}
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # Without IMMEDIATE, two transactions that read and then write fail at once instead of taking turns.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
            # In a large purpose each random id changes another page of the index. The cache holds a batch's,
            # and the longer the log, the more changes of a page are copied back as one.
            "PRAGMA cache_size=-8000; PRAGMA wal_autocheckpoint=40000;"
            # An erased input must not stay in a free page.
            "PRAGMA secure_delete=ON"
        ),
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
    # A pooler keeps no cursor from one transaction to the next.
    DATABASES["default"]["DISABLE_SERVER_SIDE_CURSORS"] = True
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = environment.broker_url() or f"sqla+sqlite:///{DATA_FOLDER / 'broker.sqlite3'}"
# Keeps the messages and rate limits of installs that share a Redis apart.
BROKER_NAMESPACE = f"evalsite:{DATABASES['default']['NAME']}"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"

# Browsers share cookies between the ports of a host, so each install names its own.
_install = hashlib.sha256(f"cookies {SECRET_KEY} {DATABASES['default']['NAME']}".encode()).hexdigest()
COOKIE_PREFIX = f"evalsite-{_install[:8]}"
SESSION_COOKIE_NAME = f"{COOKIE_PREFIX}-session"
CSRF_COOKIE_NAME = f"{COOKIE_PREFIX}-csrf"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = f"{SITE_PATH}/"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

# Found without importing Plotly, which only the browser runs.
PLOTLY_ASSETS = Path(getattr(find_spec("plotly"), "origin", "")).parent / "package_data"
STATIC_URL = f"{SITE_PATH}/static/"
STATICFILES_DIRS = [ASSETS / "static", ("plotly", PLOTLY_ASSETS)]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "evalsite.static_files.VersionedStorage"},
}
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Apprise's messages may quote an address, which is a secret.
    "loggers": {"django.request": {"level": "ERROR"}, "apprise": {"level": "CRITICAL"}},
}
