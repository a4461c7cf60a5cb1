"""Test devices: a scripted search API, running proxies, and builders."""
