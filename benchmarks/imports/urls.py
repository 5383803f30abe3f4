from benchmarks.imports.pages import PAGES

urlpatterns = PAGES.urls("runs/import/")
