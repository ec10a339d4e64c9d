# `cmake --install`, and `cpack` for a Debian package.
include(GNUInstallDirs)
install(TARGETS kuberhealthy kuberhealthy-probe)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY deploy DESTINATION ${CMAKE_INSTALL_DATADIR}/kuberhealthy)

# A Debian version begins with a digit. One made of a commit's hash alone sorts before every release.
if(KH_VERSION MATCHES "^v?([0-9]+\\..*)")
  # 1.2.0-rc1 comes before 1.2.0, and git's 1.2.0-3-g1a2b3c4 after it.
  string(REGEX REPLACE "^([0-9.]+)-([A-Za-z])" "\\1~\\2" CPACK_PACKAGE_VERSION ${CMAKE_MATCH_1})
  string(REPLACE "-" "+" CPACK_PACKAGE_VERSION ${CPACK_PACKAGE_VERSION})
else()
  string(REGEX REPLACE "[^A-Za-z0-9.]" "+" CPACK_PACKAGE_VERSION ${KH_VERSION})
  string(PREPEND CPACK_PACKAGE_VERSION "0~")
endif()
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Kuberhealthy in C++ project" CACHE STRING "The maintainer of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kubernetes operator for synthetic checks")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runs checks as pods, and reports on a status page, in Prometheus and in InfluxDB.")
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata")
if(CMAKE_CROSSCOMPILING)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${KH_ARCH})
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_SYSROOT}/lib/${CMAKE_LIBRARY_ARCHITECTURE}
                                                  ${CMAKE_SYSROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
endif()
set(CPACK_STRIP_FILES ON)
include(CPack)
